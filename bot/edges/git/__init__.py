"""Real git, in a bounded cache of blobless bare clones. Needs git 2.39 or later.

    with GitCache(folder).open(url, token, committer) as clone:
        tip = clone.fetch("release/2.6")
        result = clone.pick(clone.show(sha), onto=tip, message=message)

There is no work tree, so nothing of a repository's is ever checked out or run.
"""
