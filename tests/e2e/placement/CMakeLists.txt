roster_pytest(placement .)
