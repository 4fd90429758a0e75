"""`python -m hf_mhnmt` is the `mhnmt` command."""

from .cli import main

raise SystemExit(main())
