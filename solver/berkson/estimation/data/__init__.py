"""From files to counts: `files` opens, `columns` finds roles, `counting` counts, `study` puts them together."""
