from sparring_sim.cli import main

main()
