"""What a difference between two pages of a site can be proven to be, in the words of a reason."""

VOLATILE = "what also changes between two fetches of one page"
ECHO = "its address, which unlike pages show there too"
FRAME = "a banner that unlike pages get too"
SURROUND = "a surround that unlike pages have too"
CARRIED = "links that carry on its address, as those of unlike pages do"
NAVIGATION = "navigation, which unlike pages have there too"
SLIPS = "typing errors"
