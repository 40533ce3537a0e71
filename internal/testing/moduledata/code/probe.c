struct probe {
	char name[4];
	double grid[2][3];
	void *more;
};

double probe_at(const struct probe *p, int i, int j) { return p->grid[i][j] + p->name[0]; }
