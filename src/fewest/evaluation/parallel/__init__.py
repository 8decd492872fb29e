"""The machinery behind ``Workers``: local processes and Dask clusters."""
