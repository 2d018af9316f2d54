"""Maps of sites, the tables that go with them, and routes for people to walk."""
