from berkson_cli.main import main

raise SystemExit(main())
