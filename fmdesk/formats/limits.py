"""What the readers refuse. Each is far above real use: an archive record is 24 kB, and the export 0.5 GB."""

MOST_FILE_BYTES = 64 << 20
"""One case, as a file or a bundle, once unpacked. Also a zip inside another archive."""
MOST_RECORD_BYTES = 16 << 20
"""One line of JSON Lines, or one item of an array."""
MOST_NESTING = 200
MOST_JSON_VALUES = 2_000_000
MOST_FIELDS = 100_000
"""In a record whose field names must be worked out."""
MOST_SOURCE_CHARACTERS = 4_000_000
MOST_VERSIONS = 100
MOST_RECORDED_FIXTURES = 10_000
"""For each version."""
MOST_PROJECT_BYTES = 128 << 20
MOST_PROJECT_FILES = 30_000
MOST_PAGE_CHARACTERS = 4_000_000
MOST_HTML_TAGS = 1_000_000

MOST_UNPACKED_BYTES = 16 << 30
"""One compressed export or zip."""
MOST_BYTES_WITHOUT_A_RECORD = 128 << 20
MOST_BAD_RECORDS_IN_A_ROW = 10_000
MOST_ZIP_MEMBERS = 250_000
MOST_ZIP_RATIO = 500
"""Unpacked size over packed size, for a zip that unpacks to more than one case could."""
MOST_PACKING_LAYERS = 3
MOST_FOLDER_DEPTH = 100
