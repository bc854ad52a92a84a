from signoff.commands import main

main()
