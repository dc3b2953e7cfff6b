"""The files on this machine: those that ship with fmdesk, and the user's in the data folder."""
