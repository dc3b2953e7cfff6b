"""The operations that the commands, the window, the report and `import fmdesk` share."""
