import sys

from crawler_lib.cli.main import main

sys.exit(main())
