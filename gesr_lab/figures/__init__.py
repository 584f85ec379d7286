"""From a run to plain data to a plotly figure, with no widget."""
