roster_pytest(manual test_manual.py)
