"""Finding vehicles by how they look."""
