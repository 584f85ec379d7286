"""The live lab. Nothing else imports ipywidgets or anywidget."""
