from moveset.cli import main

main()
