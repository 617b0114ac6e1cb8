"""Work on a Ray cluster. Ray is optional, so no module here imports it until it is used."""
