"""One module for each CI service that is read directly. `registry.py` lists them."""
