"""How a video export falls short. It stands apart so that a caller can name it without importing the decoder."""


class MissingFootageError(Exception):
    """Some recordings could not be read. The video was made of the rest."""
