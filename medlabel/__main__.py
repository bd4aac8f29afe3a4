from medlabel.site.cli import main

main()
