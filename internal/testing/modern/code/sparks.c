struct spark { float at[2][3]; int id; };

// Each spark with a positive id adds that many others, as far as there is room.
void scatter_sparks(struct spark *s, int *n, int room) {
    for (int i = 0, old = *n; i < old; i++)
        for (int k = 0; k < s[i].id; k++, ++*n)
            if (*n < room) s[*n].at[1][0] = s[i].at[0][2];
}
