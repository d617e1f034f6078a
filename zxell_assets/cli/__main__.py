from zxell_assets.cli.main import main

main()
