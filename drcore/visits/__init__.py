"""Groups, decides, signs, follows, corrects and erases: the only code that changes a visit."""
