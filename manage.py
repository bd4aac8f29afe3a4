#!/usr/bin/env python
from medlabel.site.cli import main

if __name__ == "__main__":
    main()
