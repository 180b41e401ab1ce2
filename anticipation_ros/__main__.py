import sys

from anticipation_ros.cli.main import main

sys.exit(main())
