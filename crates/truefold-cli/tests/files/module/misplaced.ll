; opt -passes=function(globaldce)
