"""Program state in, shapes out. One file for each scene."""
