roster_pytest(soak test_soak.py HOSTS 4)
