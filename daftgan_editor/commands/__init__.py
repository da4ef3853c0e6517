"""What each menu item does: one class a menu, one method an entry of `actions.MENUS`."""
