"""Document translation with the Multi-Hop Transformer, as ordinary Hugging Face models.

Importing this package makes the Auto classes and `pipeline("translation")` aware of it.
"""

import lazy_loader
import wrapt

__version__ = "0.1.0"

# __init__.pyi lists the public names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Registering loads torch, which `mhnmt --help` should not wait for.
wrapt.register_post_import_hook(f"{__name__}.integration.registration:register", "transformers")
