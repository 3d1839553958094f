# Records only.
mode: null
