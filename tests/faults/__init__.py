"""What the crash tests share: a disk that can fail, and a witness of all that a server has promised."""
from .disk import Disk
from .witness import Witness

__all__ = ["Disk", "Witness"]
