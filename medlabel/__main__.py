from medlabel.cli import main

main()
