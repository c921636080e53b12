"""What the readers of zipped logs and zipped reports both need to know."""

import zipfile
import zlib

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
"""What `zipfile` raises for data that is damaged, encrypted or packed in an unknown way."""
