from audit_core.cli import main

main()
