#!/bin/bash
# Installs the package, as a user would, before the first test that needs it.

[ -e /usr/bin/sysprof-cli ] || dpkg --install /usr/local/vm/sysprof-sp_*.deb
