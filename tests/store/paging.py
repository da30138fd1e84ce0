def newest_first(page_of, site, wanted):
    """The numbers of the rows on all the pages of a history."""
    found, cursor = [], None
    while True:
        page = page_of(site, wanted, cursor, 7)
        found, cursor = found + [one.seq for one in page.items], page.next
        if cursor is None:
            return found
