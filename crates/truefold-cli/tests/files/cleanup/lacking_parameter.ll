; opt -passes=simplifycfg<switch-to-lookup>
