# From a clone, on Linux, macOS or Windows:
#   conda env create -f environment.yml
#   conda activate gesr-lab
#   gesr-lab
name: gesr-lab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - defusedxml>=0.7
  - ipywidgets>=8.1
  - joblib>=1.5
  - jupyterlab>=4.2
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - plotly>=6.0
  - pooch>=1.8
  - scikit-learn>=1.6
  - scipy>=1.13
  - sympy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .[test]
