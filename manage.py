#!/usr/bin/env python
from medlabel.cli import main

if __name__ == "__main__":
    main()
