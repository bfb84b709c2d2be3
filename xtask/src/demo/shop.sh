#!/usr/bin/env bash
# Makes a small shop, its check and its plan.
git init -q
git config user.name Demo
git config user.email demo@example.org
echo home >menu.txt
cat >check.sh <<'END'
sleep 1
[ ! -e total.txt ] || grep -qx 7 total.txt || { echo "total: expected 7, got $(cat total.txt)"; exit 1; }
END
cat >plan.md <<'END'
# A fruit shop
- [ ] prices: List the prices
- [ ] search: Add search to the menu
- [ ] cart: Add the cart to the menu
- [ ] pay: Take payments
- [ ] total: Add up the prices (after: prices)
- [ ] docs: Write the guide (after: prices)
- [ ] launch: Open the shop (after: total, pay)
END
git add -A
git commit -qm 'Start the shop'
