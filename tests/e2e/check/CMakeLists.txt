roster_pytest(check_cluster test_check.py HOSTS 4)
roster_pytest(check_slurm test_check_slurm.py HOSTS 2 SLURM)
