"""The `keepdrop` command."""
