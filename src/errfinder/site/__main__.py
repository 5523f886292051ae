"""`python -m errfinder.site DOCS OUT`: the manual in DOCS and a page for each entry, written into OUT."""

import sys
from pathlib import Path

from errfinder import places
from errfinder.errors import UserError
from errfinder.site.pages import write_pages

if __name__ == "__main__":
    try:
        if len(sys.argv) != 3:
            raise UserError("usage: python -m errfinder.site DOCS OUT")
        write_pages(places.knowledge_roots(), Path(sys.argv[1]), Path(sys.argv[2]))
    except (UserError, OSError) as error:
        print(f"errfinder: {error}", file=sys.stderr)
        sys.exit(2)
