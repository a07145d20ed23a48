from churncast.cli import main

main()
