from sparring_cli import main

main()
