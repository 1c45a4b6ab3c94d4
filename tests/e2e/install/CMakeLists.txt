roster_pytest(install_prefix test_prefix.py HOSTS 2)
roster_pytest(install_finding test_finding.py)
roster_pytest(install_completion test_completion.py)
roster_pytest(install_package test_package.py)
