"""`bridging serve`: a model behind HTTP.

FastAPI and uvicorn are an optional extra, so they are imported only inside functions.
"""
