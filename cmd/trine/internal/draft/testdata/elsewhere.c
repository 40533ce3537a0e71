/* What legacy.f calls in a library that a draft does not see. */
void elsewhere_(void) {}
void pelsewhere_(void) {}
void elsewhere2_(void) {}
