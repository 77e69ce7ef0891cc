"""The work of `dustcrawl rules`, kept out of `crawler.commands`, which every start imports."""
